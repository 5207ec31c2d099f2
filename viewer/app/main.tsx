import { createRoot } from "react-dom/client";
import { App } from "./shell/app.tsx";
import { DocumentSource } from "./shell/documents.ts";
import { Router } from "./shell/route.tsx";
import { openSource } from "./shell/source.ts";
import "./styles/index.css";

const container = document.getElementById("app");
if (container) {
  createRoot(container).render(
    <DocumentSource value={openSource()}>
      <Router>
        <App />
      </Router>
    </DocumentSource>,
  );
}
