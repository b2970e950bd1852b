/** Sends messages to the extension, and receives its answers. */

import type { FromPage, Place, Questions, ToPage } from "../reader/messages";
import type { SessionKey } from "../sessions";

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): Place | undefined;
  setState(place: Place): void;
};

export const host = acquireVsCodeApi();

type Answer = Extract<ToPage, { type: "answer" }>;

const waiting = new Map<number, (answer: Answer) => void>();
let lastId = 0;

export function ask<Name extends keyof Questions>(
  session: SessionKey,
  type: Name,
  params: Questions[Name]["params"],
): Promise<Questions[Name]["result"]> {
  const id = ++lastId;
  host.postMessage({ type, id, session, ...params } as FromPage);
  return new Promise((resolve, reject) => {
    waiting.set(id, ({ result, error }) =>
      error ? reject(new Error(error)) : resolve(result as Questions[Name]["result"]),
    );
  });
}

export function listen(receive: (message: Exclude<ToPage, Answer>) => void): void {
  window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
    if (data.type === "answer") {
      waiting.get(data.id)?.(data);
      waiting.delete(data.id);
    } else {
      receive(data);
    }
  });
  host.postMessage({ type: "ready", saved: host.getState() });
}
