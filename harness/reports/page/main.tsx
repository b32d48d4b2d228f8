// The page of report.html. It draws a ReportView, and decides nothing about a test.
import { render } from "preact";
import type { ReportView } from "../view/types.ts";
import { App } from "./app.tsx";
import "./styles/base.css";
import "./styles/page.css";
import "./styles/test.css";

const report: ReportView = JSON.parse(document.getElementById("data")?.textContent ?? "");
render(<App report={report} />, document.body.appendChild(document.createElement("div")));
document.getElementById("plain")?.remove();
