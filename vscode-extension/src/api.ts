import type { CancellationToken, Event } from "vscode";
import type {
  ListParams,
  ListResult,
  RenameParams,
  RenameResult,
  TitleChanged,
  TurnParams,
  TurnResult,
} from "./protocol.generated";
import type { Server } from "./server/server";

/** What other extensions get. A refusal rejects with the server's `code` and `data.reason`. */
export interface Api {
  turn(params: TurnParams, token?: CancellationToken): Promise<TurnResult>;
  rename(params: RenameParams, token?: CancellationToken): Promise<RenameResult>;
  list(params?: ListParams, token?: CancellationToken): Promise<ListResult>;
  readonly onDidChangeTitle: Event<TitleChanged>;
}

export function createApi(server: Server): Api {
  return {
    turn: (params, token) => server.request("session/turn", params, token),
    rename: (params, token) => server.request("session/rename", params, token),
    list: (params = {}, token) => server.request("session/list", params, token),
    onDidChangeTitle: server.onDidChangeTitle,
  };
}
