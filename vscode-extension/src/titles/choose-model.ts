import {
  commands,
  type InputBoxOptions,
  ProgressLocation,
  type QuickPickItem,
  QuickPickItemKind,
  type SecretStorage,
  ThemeIcon,
  window,
} from "vscode";
import {
  answered,
  commandAction,
  confirm,
  isCancellation,
  messageOf,
  notify,
  Problem,
  SHOW_LOG,
  showFailure,
} from "../failures";
import type { DescribeResult, ProviderInfo as Provider, TrialParams } from "../protocol.generated";
import type { Server } from "../server/server";
import { saveSetting, secretName, userSetting, userText } from "../settings";
import { joined, plainText, quoted } from "../wording";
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
const TITLE_ALL = commandAction("Title all untitled sessions", "titleLsp.titleAll");

interface Choice extends QuickPickItem {
  /** Absent on the row that unsets the model. */
  provider?: Provider;
  fastModel?: string;
}

type ModelSettings = TrialParams & { fastModel: string };

export class ModelChooser {
  /** What was typed for a trial that failed, so that the user can correct it. */
  private failed?: ModelSettings;

  constructor(
    private readonly server: Server,
    private readonly secrets: SecretStorage,
  ) {}

  async choose(): Promise<void> {
    const { provider, fastModel } = await this.pick(() => true);
    if (!provider || !fastModel) {
      await this.save(undefined);
      notify("information", "VS Code sets no fast model now.");
    } else if (provider.kind === "builtin") {
      await this.save({ fastModel: BUILTIN });
      notify("information", `The built-in titler is chosen. ${provider.sends}`);
    } else {
      const saved = await this.adopt(provider, fastModel, () => this.choose());
      if (saved) {
        notify("information", `Titles now come from ${saved}.`, TITLE_ALL);
      }
    }
  }

  /** Offers only real models. Resolves to whether one was saved. */
  async chooseForOffer(): Promise<boolean> {
    const { provider, fastModel } = await this.pick((choice) => choice.kind !== "builtin");
    const again = () => commands.executeCommand("titleLsp.acceptOffer");
    return Boolean(provider && fastModel && (await this.adopt(provider, fastModel, again)));
  }

  private async pick(isOffered: (provider: Provider) => boolean): Promise<Choice> {
    const description = await this.server.request("session/describe", {});
    const providers = description.providers.filter(isOffered);
    return answered(
      await window.showQuickPick(choices({ ...description, providers }), {
        title: joined(": now ", [TITLE, description.model?.fastModel]),
        placeHolder: "What should make the titles? It is tried on a sample first.",
      }),
    );
  }

  private async askForEndpoint(provider: Provider): Promise<ModelSettings> {
    const prefix = `${provider.name}:`;
    const earlier = await this.secrets.get(endpointName(provider.name));
    const known: (ModelSettings | undefined)[] = [currentModel(), earlier && JSON.parse(earlier)];
    const saved = known.find((one) => one?.fastModel.startsWith(prefix));
    const before = this.failed?.fastModel.startsWith(prefix) ? this.failed : saved;
    const model = await ask({
      prompt: `The ${provider.name === "azure" ? "deployment" : "model"}'s name. A small, fast one is enough.`,
      value: before?.fastModel.slice(prefix.length),
      validateInput: (text) => (text.trim() ? undefined : "Type a name."),
    });
    const url = await ask({
      prompt: "The endpoint's URL.",
      value: (before ? before.baseUrl : provider.savedUrl) ?? provider.baseUrl,
      validateInput: (text) =>
        isHttpUrl(text.trim()) ? undefined : "Type an http:// or https:// URL.",
    });
    const baseUrl = url === provider.baseUrl ? undefined : url;
    const secret = secretName(provider.name, baseUrl);
    // A key variable and extra fields apply only to the host that they were set for.
    const isSameHost = saved && secret === secretName(provider.name, saved.baseUrl);
    const { apiKeyEnv, extraBody }: TrialParams = isSameHost ? saved : {};
    const keyVariable = apiKeyEnv ?? provider.keyVariable;
    const retried = before === this.failed && before?.baseUrl === baseUrl && this.failed?.apiKey;
    const apiKey = await ask({
      prompt: plainText(
        `The API key for ${new URL(url).host}, to keep in VS Code's secret storage.`,
      ),
      placeHolder: keyVariable ? `Leave empty to use ${keyVariable}` : "Leave empty for no key",
      value: retried || (await this.secrets.get(secret)),
      password: true,
    });
    const key = apiKey ? { apiKey } : { apiKeyEnv };
    return { fastModel: prefix + model, baseUrl, extraBody, ...key };
  }

  /**
   * Saves a model once it has titled a sample and the user has agreed to what is sent. Resolves to
   * its name, or to nothing if it failed.
   */
  private async adopt(provider: Provider, name: string, chooseAgain: () => unknown) {
    const isEndpoint = provider.kind === "local" || provider.kind === "hosted";
    const settings = isEndpoint ? await this.askForEndpoint(provider) : { fastModel: name };
    const { fastModel, baseUrl, apiKey }: ModelSettings = settings;
    const title = plainText(`Trying ${fastModel} on a sample…`);
    this.failed = settings;
    const trial = await window
      .withProgress(
        { title, location: ProgressLocation.Notification, cancellable: true },
        (_, token) => this.server.request("session/tryModel", settings, token),
      )
      .then(undefined, (error) => {
        const outcome = `${fastModel} did not work, and was not saved.`;
        const problem = new Problem(messageOf(error), { title: TITLE, run: chooseAgain }, SHOW_LOG);
        showFailure(isCancellation(error) ? error : problem, { outcome });
      });
    if (!trial) {
      return undefined;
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
    const secret = secretName(provider.name, baseUrl);
    await (apiKey ? this.secrets.store(secret, apiKey) : this.secrets.delete(secret));
    await this.save(settings);
    return fastModel;
  }

  private async save(model: ModelSettings | undefined): Promise<void> {
    const current = currentModel();
    const [provider] = current?.fastModel.match(/^[^:]+(?=:)/) ?? [];
    if (provider) {
      // For a later return to this provider. It is a secret, since a URL may hold a key.
      await this.secrets.store(endpointName(provider), JSON.stringify(current));
    }
    const changed = (["baseUrl", "apiKeyEnv", "extraBody"] as const).filter(
      (key) => JSON.stringify(model?.[key]) !== JSON.stringify(userSetting(key)),
    );
    if (changed.length > 0) {
      // Settings are saved one by one, and every window acts on each. Using the built-in titler
      // meanwhile means that no request goes to one provider with another's URL or key.
      await saveSetting("fastModel", BUILTIN);
    }
    for (const key of changed) {
      await saveSetting(key, model?.[key]);
    }
    await saveSetting("fastModel", model?.fastModel);
  }
}

function endpointName(provider: string): string {
  return `endpoint ${provider}`;
}

function currentModel(): ModelSettings | undefined {
  const [fastModel, baseUrl, apiKeyEnv] = (["fastModel", "baseUrl", "apiKeyEnv"] as const).map(
    userText,
  );
  const extraBody = userSetting("extraBody") as TrialParams["extraBody"];
  return fastModel ? { fastModel, baseUrl, apiKeyEnv, extraBody } : undefined;
}

async function choices(description: DescribeResult): Promise<Choice[]> {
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
  const failure = lastFailure && `Last failure: ${lastFailure.message}`;
  const rows = Object.entries(GROUPS).flatMap(([kind, label]): Choice[] => [
    { label, kind: QuickPickItemKind.Separator },
    ...offered
      .filter(({ provider }) => provider.kind === kind)
      .map((choice) => {
        const isCurrent = choice === current;
        const host = isCurrent ? model?.host : choice.provider.host;
        const place =
          kind === "builtin"
            ? "sends nothing, and adds nothing to a label"
            : host && `excerpts go to ${host}`;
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

async function ask(options: InputBoxOptions): Promise<string> {
  // The user may leave the window to fetch a key.
  return answered(
    await window.showInputBox({ title: TITLE, ignoreFocusOut: true, ...options }),
  ).trim();
}

function isHttpUrl(text: string): boolean {
  return /^https?:\/\/[^\s\\]+$/.test(text) && URL.canParse(text);
}
