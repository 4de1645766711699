import "../design/index.css";
import "./frame.css";
import "./content.css";
import "./dashboard.css";
import { startForms } from "./forms";
import { startLive } from "./live";
import { startUploads } from "./upload-form";

startForms();
startUploads();
addEventListener("DOMContentLoaded", startLive);
