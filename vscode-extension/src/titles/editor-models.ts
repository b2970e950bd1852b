/** The models that other extensions give the editor. The server reaches them through this one. */

import {
  type CancellationToken,
  type LanguageModelAccessInformation,
  type LanguageModelChat,
  LanguageModelChatMessage,
  lm,
} from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { messageOf } from "../failures";
import type { CompleteParams, CompleteResult } from "../protocol.generated";
import { accessProblem, lastingProblem } from "./model-access";

const MAX_ANSWER = 100_000;
const SMALL = /\b(mini|nano|haiku|flash|lite|small)\b/i;
const JUSTIFICATION = "To title your sessions from short excerpts, and to reword a search.";

/** What follows `editor:` in `fastModel`. Two vendors may use the same id. */
export function modelName({ vendor, id }: LanguageModelChat): string {
  return `${vendor}/${id}`;
}

/** Small ones first. */
export async function editorModels(): Promise<LanguageModelChat[]> {
  const isSmall = ({ id, family }: LanguageModelChat) => Number(SMALL.test(`${id} ${family}`));
  return (await lm.selectChatModels()).toSorted((a, b) => isSmall(b) - isSmall(a));
}

/** Answers `session/complete`. */
export async function complete(
  params: CompleteParams,
  token: CancellationToken,
  access: LanguageModelAccessInformation,
  isUserAction: boolean,
): Promise<CompleteResult> {
  const model = await findModel(params.model);
  const forbidden = accessProblem(access.canSendRequest(model), isUserAction);
  if (forbidden) {
    throw cannotWork(forbidden);
  }
  // The API has no system role.
  const messages = params.messages.map(({ role, content }) =>
    role === "assistant"
      ? LanguageModelChatMessage.Assistant(content)
      : LanguageModelChatMessage.User(content),
  );
  try {
    const response = await model.sendRequest(messages, { justification: JUSTIFICATION }, token);
    let text = "";
    for await (const piece of response.text) {
      text += piece;
      if (text.length > MAX_ANSWER) {
        throw new Error(`The answer from ${model.name} is too long.`);
      }
    }
    return { text };
  } catch (error) {
    const lasting = lastingProblem(error);
    throw lasting
      ? cannotWork(lasting)
      : new ResponseError(LSPErrorCodes.RequestFailed, messageOf(error));
  }
}

async function findModel(name: string | undefined): Promise<LanguageModelChat> {
  const models = await editorModels();
  const found = name
    ? (models.find((model) => modelName(model) === name) ??
      models.find(({ id, family }) => name === id || name === family))
    : models[0];
  if (!found) {
    const missing = name ? `no model called ${name}` : "no model";
    throw cannotWork(`VS Code has ${missing}. Sign in to an extension that provides one.`);
  }
  return found;
}

/** The server reports this once, and does not retry on a timer. */
function cannotWork(message: string): ResponseError<{ reason: string }> {
  return new ResponseError(LSPErrorCodes.RequestFailed, message, { reason: "cannot_work" });
}
