/** Decides when one of the editor's models may be asked, and which failures a retry cannot fix. */

/** Whether the user asked for the model with this request. Typing a search, say, does not count. */
export function asksForModel(method: string, params: object): boolean {
  switch (method) {
    case "session/tryModel":
    case "workspace/executeCommand":
      return true;
    case "session/rename":
      return "auto" in params || "args" in params;
    default:
      return "reword" in params;
  }
}

/**
 * Why not to send a request, if there is a reason. VS Code asks for consent at the first request,
 * and allows that only in response to a user's action.
 */
export function accessProblem(canSend: boolean | undefined, isUserAction: boolean) {
  return canSend || isUserAction
    ? undefined
    : "Session Titles has no permission to use this model. Choose it again to give permission.";
}

/** A message for an error that will recur until the user acts. */
export function lastingProblem(error: unknown): string | undefined {
  const { code, name, message } = (error ?? {}) as Partial<Error & { code: string }>;
  if (code === "NoPermissions") {
    return "Session Titles was not allowed to use this model.";
  }
  // The API has no code for a spent quota. Copilot names its error ChatQuotaExceeded.
  const isQuota = /quota/i.test(`${code} ${name} ${message}`);
  return isQuota || code === "Blocked" || code === "NotFound"
    ? message || `The model refused the request (${code ?? name}).`
    : undefined;
}
