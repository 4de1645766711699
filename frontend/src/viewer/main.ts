import "../design/index.css";
