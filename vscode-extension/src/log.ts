import { window } from "vscode";

export const log = window.createOutputChannel("title-lsp", { log: true });
