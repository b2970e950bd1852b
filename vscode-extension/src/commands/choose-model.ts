import {
  CancellationError,
  type InputBoxOptions,
  type QuickPickItem,
  QuickPickItemKind,
  type SecretStorage,
  window,
} from "vscode";
import { notify } from "../failures";
import { PROVIDERS, type Provider, whatIsSent } from "../providers";
import { currentSecretName, saveSetting, secretName, userSetting, userText } from "../settings";

const TITLE = "Choose fast model";
const BUILTIN = "builtin";

interface Choice extends QuickPickItem {
  value?: Provider | typeof BUILTIN | "unset";
}

export async function chooseFastModel(secrets: SecretStorage): Promise<void> {
  const choice = await window.showQuickPick(choices(), {
    title: TITLE,
    placeHolder: "What should make the titles?",
    matchOnDescription: true,
  });
  if (choice?.value === BUILTIN) {
    await saveModel(BUILTIN);
    notify("information", `The built-in titler is chosen. ${whatIsSent(undefined)}`);
  } else if (choice?.value === "unset") {
    await saveModel(undefined);
  } else if (choice?.value) {
    await chooseEndpoint(choice.value, secrets);
  }
}

function choices(): Choice[] {
  const items: Choice[] = [
    { value: BUILTIN, label: "Built-in titler", description: "no model, nothing is sent" },
  ];
  for (const [index, provider] of PROVIDERS.entries()) {
    if (provider.group !== PROVIDERS[index - 1]?.group) {
      items.push({ label: provider.group, kind: QuickPickItemKind.Separator });
    }
    const host = provider.origin ? new URL(provider.origin).host : "a URL that you give";
    items.push({ value: provider, label: provider.name, description: `excerpts go to ${host}` });
  }
  items.push({
    value: "unset",
    label: "Unset",
    description: "config.toml and the environment decide",
  });
  return items;
}

async function chooseEndpoint(provider: Provider, secrets: SecretStorage): Promise<void> {
  const prefix = `${provider.id}:`;
  const current = userText("fastModel");
  const currentModel = current?.startsWith(prefix) ? current.slice(prefix.length) : undefined;
  const model = await ask({
    prompt: `The ${provider.id === "azure" ? "deployment" : "model"}'s name. A small, fast one is enough.`,
    value: currentModel,
    validateInput: (text) => (text.trim() ? undefined : "Type a name."),
  });
  const url = await ask({
    prompt: "The endpoint's URL.",
    value: (currentModel && userText("baseUrl")) || provider.origin,
    validateInput: (text) =>
      isHttpUrl(text.trim()) ? undefined : "Type an http:// or https:// URL.",
  });
  const baseUrl = url === provider.origin ? undefined : url;
  const { host } = new URL(url);
  const secret = secretName(provider.id, baseUrl);
  const isSameEndpoint = secret === currentSecretName();
  const keyVariable = (isSameEndpoint && userText("apiKeyEnv")) || provider.keyVariable;
  const key = await ask({
    prompt: `The API key for ${host}, to keep in VS Code's secret storage.`,
    placeHolder: keyVariable ? `Leave empty to use ${keyVariable}` : "Leave empty for no key",
    value: await secrets.get(secret),
    password: true,
  });
  const fastModel = prefix + model;
  await confirm(fastModel, host);

  await (key ? secrets.store(secret, key) : secrets.delete(secret));
  await saveModel(fastModel, baseUrl, isSameEndpoint);
  if (key) {
    await saveSetting("apiKeyEnv", undefined);
  }
  notify("information", `Titles now come from ${fastModel} at ${host}.`, {
    title: "Title all untitled sessions",
    command: "titleLsp.titleAll",
  });
}

async function ask(options: InputBoxOptions): Promise<string> {
  // The user may well leave the window to fetch a key.
  const answer = await window.showInputBox({ title: TITLE, ignoreFocusOut: true, ...options });
  if (answer === undefined) {
    throw new CancellationError();
  }
  return answer.trim();
}

async function confirm(fastModel: string, host: string): Promise<void> {
  const when =
    userSetting("autoTitle") === false
      ? "That happens only when you ask for a title."
      : "That happens when an untitled session gets a reply, and when you ask for a title.";
  const answer = await window.showInformationMessage(
    `Make titles with ${fastModel} at ${host}?`,
    { modal: true, detail: `${whatIsSent(host)} ${when}` },
    "Use this model",
  );
  if (answer === undefined) {
    throw new CancellationError();
  }
}

async function saveModel(fastModel?: string, baseUrl?: string, isSameEndpoint = false) {
  // A key variable and extra fields were meant for the endpoint that they were set with.
  const leftOver = isSameEndpoint
    ? []
    : (["apiKeyEnv", "extraBody"] as const).filter((key) => userSetting(key) !== undefined);
  if (leftOver.length > 0 || baseUrl !== userText("baseUrl")) {
    // Settings are saved one by one, and every window acts on each. The built-in titler stands in
    // meanwhile, so that one provider never meets another's host.
    await saveSetting("fastModel", BUILTIN);
    await saveSetting("baseUrl", baseUrl);
    for (const key of leftOver) {
      await saveSetting(key, undefined);
    }
  }
  await saveSetting("fastModel", fastModel);
}

function isHttpUrl(text: string): boolean {
  return /^https?:\/\/[^\s\\]+$/.test(text) && URL.canParse(text);
}
