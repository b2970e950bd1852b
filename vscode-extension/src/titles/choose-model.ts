import {
  type InputBoxOptions,
  ProgressLocation,
  type QuickPickItem,
  QuickPickItemKind,
  type SecretStorage,
  ThemeIcon,
  window,
} from "vscode";
import { answered, commandRemedy, confirm, forEditor, notify, showFailure } from "../failures";
import { plainText } from "../plain-text";
import type { Description, ModelSettings, Provider } from "../protocol";
import type { Server } from "../server/server";
import { currentSecretName, saveSetting, secretName, userSetting, userText } from "../settings";
import { joined, quoted } from "../wording";
import { editorModels, modelName } from "./editor-models";

const TITLE = "Choose fast model";
const BUILTIN = "builtin";
const GROUPS: Record<Provider["kind"], string> = {
  agent: "Your agents",
  editor: "The editor's models",
  builtin: "No model",
  local: "Local servers",
  hosted: "Hosted providers",
};
const TITLE_ALL = commandRemedy("Title all untitled sessions", "titleLsp.titleAll");

interface Choice extends QuickPickItem {
  /** Absent on the row that unsets the model. */
  provider?: Provider;
  fastModel?: string;
}

export class ModelChooser {
  /** What was typed for a trial that failed, so that one slip need not be typed again in full. */
  private failed?: ModelSettings;

  constructor(
    private readonly server: Server,
    private readonly secrets: SecretStorage,
  ) {}

  async choose(): Promise<void> {
    const description = await this.server.request("session/describe", {});
    const current = description.model?.fastModel;
    const { provider, fastModel } = answered(
      await window.showQuickPick(choices(description), {
        title: joined(": now ", [TITLE, current]),
        placeHolder: "What should make the titles? It is tried on a sample first.",
      }),
    );
    if (!provider || !fastModel) {
      await saveModel(undefined);
      notify("information", "VS Code sets no fast model now.");
    } else if (provider.kind === "builtin") {
      await saveModel(BUILTIN);
      notify("information", `The built-in titler is chosen. ${provider.sends}`, TITLE_ALL);
    } else {
      const isEndpoint = provider.kind === "local" || provider.kind === "hosted";
      await this.adopt(provider, isEndpoint ? await this.askForEndpoint(provider) : { fastModel });
    }
  }

  private async askForEndpoint(provider: Provider): Promise<ModelSettings> {
    const prefix = `${provider.name}:`;
    const saved = { fastModel: userText("fastModel") ?? "", baseUrl: userText("baseUrl") };
    const before = [this.failed, saved].find((one) => one?.fastModel.startsWith(prefix));
    const model = await ask({
      prompt: `The ${provider.name === "azure" ? "deployment" : "model"}'s name. A small, fast one is enough.`,
      value: before?.fastModel.slice(prefix.length),
      validateInput: (text) => (text.trim() ? undefined : "Type a name."),
    });
    const url = await ask({
      prompt: "The endpoint's URL.",
      value: before?.baseUrl ?? provider.baseUrl,
      validateInput: (text) =>
        isHttpUrl(text.trim()) ? undefined : "Type an http:// or https:// URL.",
    });
    const baseUrl = url === provider.baseUrl ? undefined : url;
    const secret = secretName(provider.name, baseUrl);
    const apiKeyEnv = secret === currentSecretName() ? userText("apiKeyEnv") : undefined;
    const keyVariable = apiKeyEnv ?? provider.keyVariable;
    const retried = before === this.failed && before?.baseUrl === baseUrl && this.failed?.apiKey;
    const apiKey = await ask({
      prompt: `The API key for ${new URL(url).host}, to keep in VS Code's secret storage.`,
      placeHolder: keyVariable ? `Leave empty to use ${keyVariable}` : "Leave empty for no key",
      value: retried || (await this.secrets.get(secret)),
      password: true,
    });
    return { fastModel: prefix + model, baseUrl, ...(apiKey ? { apiKey } : { apiKeyEnv }) };
  }

  /** Nothing is saved until the model has made a title, and the user has agreed to what is sent. */
  private async adopt(provider: Provider, settings: ModelSettings): Promise<void> {
    const { fastModel, baseUrl, apiKey } = settings;
    const secret = secretName(provider.name, baseUrl);
    const isSameEndpoint = secret === currentSecretName();
    const tried = { ...settings, extraBody: isSameEndpoint ? userSetting("extraBody") : undefined };
    const title = plainText(`Trying ${fastModel} on a sample…`);
    this.failed = settings;
    const trial = await window
      .withProgress(
        { title, location: ProgressLocation.Notification, cancellable: true },
        (_, token) => this.server.request("session/tryModel", tried, token),
      )
      .then(undefined, (error) =>
        showFailure(error, `${fastModel} did not work, and was not saved.`),
      );
    if (!trial) {
      return;
    }
    this.failed = undefined;
    const when =
      userSetting("autoTitle") === false
        ? "That happens only when you ask for a title."
        : "That happens when an untitled session gets a reply, and when you ask for a title.";
    await confirm(
      `Make titles with ${fastModel}?`,
      `It called a sample ${quoted(trial.title)}, in ${trial.seconds.toFixed(1)} s.\n\n${trial.sends} ${when}`,
      "Use this model",
    );
    await (apiKey ? this.secrets.store(secret, apiKey) : this.secrets.delete(secret));
    await saveModel(fastModel, baseUrl, isSameEndpoint);
    if (apiKey) {
      await saveSetting("apiKeyEnv", undefined);
    }
    notify("information", `Titles now come from ${fastModel}.`, TITLE_ALL);
  }
}

async function choices(description: Description): Promise<Choice[]> {
  const { providers, model, lastFailure } = description;
  const models = await editorModels();
  const offered = providers
    .filter(({ installed }) => installed !== false)
    .flatMap((provider) =>
      provider.kind === "editor"
        ? models.map((one) => ({
            provider,
            fastModel: `${provider.name}:${modelName(one)}`,
            label: plainText(`${one.name} (${one.vendor})`),
          }))
        : [{ provider, fastModel: provider.name, label: provider.displayName }],
    );
  // `agent:claude:haiku` begins with both `agent` and `agent:claude`.
  const [current] = offered
    .filter(({ fastModel }) => `${model?.fastModel}:`.startsWith(`${fastModel}:`))
    .sort((a, b) => b.fastModel.length - a.fastModel.length);
  const failure = lastFailure && `Last failure: ${forEditor(lastFailure.message)}`;
  const rows = Object.entries(GROUPS).flatMap(([kind, label]): Choice[] => [
    { label, kind: QuickPickItemKind.Separator },
    ...offered
      .filter(({ provider }) => provider.kind === kind)
      .map((choice) => {
        const isCurrent = choice === current;
        const place = placeIn(isCurrent ? description.sends : choice.provider.sends);
        return {
          ...choice,
          iconPath: new ThemeIcon(isCurrent ? "check" : "blank"),
          description: plainText(joined(" · ", [isCurrent && "current", place])),
          detail: isCurrent && failure ? plainText(failure) : undefined,
        };
      }),
  ]);
  const unset = { label: "Unset", description: "use title-lsp's own settings, if it has any" };
  return userText("fastModel") ? [...rows, { ...unset, iconPath: new ThemeIcon("blank") }] : rows;
}

/** A row has room only for where the text goes. The whole is shown before anything is saved. */
function placeIn(sends: string): string {
  const place = sends.match(/ go to (.+?)\.(?: |$)/)?.[1];
  return place ? `excerpts go to ${place}` : sends;
}

async function ask(options: InputBoxOptions): Promise<string> {
  // The user may well leave the window to fetch a key.
  return answered(
    await window.showInputBox({ title: TITLE, ignoreFocusOut: true, ...options }),
  ).trim();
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
