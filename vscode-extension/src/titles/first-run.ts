import type { Memento } from "vscode";
import { CHOOSE_MODEL, INSTALL, notify, type Remedy, reasonOf } from "../failures";
import type { Server } from "../server/server";

/** Points to the next step of setting up, once for each step. */
export async function offerNextStep(server: Server, memory: Memento): Promise<void> {
  const offer = async (step: string, message: string, remedy: Remedy) => {
    const key = `offered titleLsp.${step}`;
    if (!memory.get(key)) {
      notify("information", message, remedy);
      await memory.update(key, true);
    }
  };
  if (server.status === "missing") {
    await offer(
      "installServer",
      "To list and title sessions, install the server that comes with title-lsp.",
      INSTALL,
    );
  } else if (server.status === "running") {
    const failure = await server.request("session/fastModel", {}).then(() => undefined, reasonOf);
    if (failure === "no_fast_model") {
      await offer(
        "chooseFastModel",
        "title-lsp is running. It titles sessions once it has a model.",
        CHOOSE_MODEL,
      );
    }
  }
}
