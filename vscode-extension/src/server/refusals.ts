/** How to show an error of the server's. It is decided by `data`, never by the message's words. */

import type { ErrorData } from "../protocol.generated";

export type Level = "information" | "warning" | "error";
export type Button = "chooseModel" | "openSettings" | "search" | "retry" | "showLog";

export const GONE = "The session no longer exists: its agent has deleted or moved it.";

const LEVELS: Record<string, Level> = {
  no_fast_model: "warning",
  not_found: "warning",
  aborted: "information",
  nothing_to_undo: "information",
};
const BUTTONS: Record<string, Button> = {
  choose_model: "chooseModel",
  edit_settings: "openSettings",
  choose_session: "search",
  retry: "retry",
};

export interface Refusal {
  level: Level;
  message: string;
  buttons: Button[];
}

export function describeRefusal(message: string, data: Partial<ErrorData> = {}): Refusal {
  const level = LEVELS[data.reason ?? ""] ?? "error";
  const remedy = BUTTONS[data.remedy ?? ""];
  const buttons: Button[] = remedy ? [remedy] : [];
  return {
    level,
    // `cause` leaves out the advice for the command line.
    message: data.reason === "not_found" ? GONE : (data.cause ?? message),
    buttons: level === "error" ? [...buttons, "showLog"] : buttons,
  };
}
