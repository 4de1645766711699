import { h, render } from "preact";
import { hostOf } from "./host";
import { App } from "./panels/App";
import { Documents } from "./state/documents";
import "./styles/index.css";

const root = document.getElementById("viewer");
if (root) {
  const documents = new Documents(hostOf(root));
  root.replaceChildren();
  render(h(App, { documents }), root);
}
