/** The models that other extensions give the editor, which the server reaches through this one. */

import {
  type CancellationToken,
  type LanguageModelChat,
  LanguageModelChatMessage,
  LanguageModelError,
  lm,
} from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { messageOf } from "../failures";
import type { CompleteParams } from "../protocol";

const LONGEST_ANSWER = 100_000;
const SMALL = /\b(mini|nano|haiku|flash|lite|small)\b/i;

/** What follows `editor:` in `fastModel`. Two vendors may use one id. */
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
): Promise<{ text: string }> {
  try {
    const model = await findModel(params.model);
    // The API has no system role.
    const messages = params.messages.map(({ role, content }) =>
      role === "assistant"
        ? LanguageModelChatMessage.Assistant(content)
        : LanguageModelChatMessage.User(content),
    );
    const justification = "To make titles for your sessions, from short excerpts.";
    const response = await model.sendRequest(messages, { justification }, token);
    let text = "";
    for await (const piece of response.text) {
      text += piece;
      if (text.length > LONGEST_ANSWER) {
        throw new Error(`${model.name} answered at too great a length for a title.`);
      }
    }
    return { text };
  } catch (error) {
    const isForbidden = error instanceof LanguageModelError && error.code === "NoPermissions";
    throw new ResponseError(
      LSPErrorCodes.RequestFailed,
      isForbidden ? "Session Titles was not allowed to use this model." : messageOf(error),
    );
  }
}

async function findModel(name: string | undefined): Promise<LanguageModelChat> {
  const models = await editorModels();
  const found = name
    ? (models.find((model) => modelName(model) === name) ??
      models.find(({ id, family }) => name === id || name === family))
    : models[0];
  if (!found) {
    throw new Error(
      `VS Code has no model${name ? ` called ${name}` : ""}. Sign in to an extension that gives one.`,
    );
  }
  return found;
}
