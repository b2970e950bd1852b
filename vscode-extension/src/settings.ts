import { ConfigurationTarget, type SecretStorage, workspace } from "vscode";

export const SECTION = "titleLsp";

const SERVER_KEYS = [
  "fastModel",
  "baseUrl",
  "apiKeyEnv",
  "extraBody",
  "timeoutSeconds",
  "language",
  "autoTitle",
  "refreshTitles",
  "interactive",
  "agents",
  "writeBack",
  "homes",
  "resumeArgs",
  "keep",
] as const;

export type SettingKey = (typeof SERVER_KEYS)[number] | "serverPath";
export type ServerSettings = Partial<Record<(typeof SERVER_KEYS)[number] | "apiKey", unknown>>;

/** Never a workspace's value, and never a default, which would hide `config.toml`. */
export function userSetting(key: SettingKey): unknown {
  return workspace.getConfiguration(SECTION).inspect(key)?.globalValue ?? undefined;
}

export function userText(key: SettingKey): string | undefined {
  const value = userSetting(key);
  return typeof value === "string" ? value.trim() || undefined : undefined;
}

export async function saveSetting(key: SettingKey, value: unknown): Promise<void> {
  await workspace.getConfiguration(SECTION).update(key, value, ConfigurationTarget.Global);
}

/** The whole set, since the server replaces what it had. */
export async function readServerSettings(secrets: SecretStorage): Promise<ServerSettings> {
  const settings: ServerSettings = Object.fromEntries(
    SERVER_KEYS.map((key) => [key, userSetting(key)]),
  );
  const secret = currentSecretName();
  return secret && !settings.apiKeyEnv
    ? { ...settings, apiKey: await secrets.get(secret) }
    : settings;
}

/** A key is stored under its provider and origin, so it is not sent to a changed `baseUrl`. */
export function secretName(provider: string, baseUrl: string | undefined): string {
  return `apiKey ${provider} ${baseUrl ? originOf(baseUrl) : "default"}`;
}

function currentSecretName(): string | undefined {
  const provider = userText("fastModel")?.match(/^([^:]+):/)?.[1];
  return provider && secretName(provider, userText("baseUrl"));
}

/** Cut from the text as typed: `URL` and the server's parser disagree on the host of odd URLs. */
function originOf(url: string): string {
  return url.match(/^https?:\/\/[^/?#]*/)?.[0] ?? url;
}
