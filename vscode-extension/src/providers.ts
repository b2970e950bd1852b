export interface Provider {
  id: string;
  name: string;
  group: "Local servers" | "Hosted providers" | "Other";
  /** The server's default, which a test compares. Absent where only the user can know it. */
  origin?: string;
  /** Absent where a key is optional. */
  keyVariable?: string;
}

const local = (id: string, name: string, origin: string): Provider => ({
  id,
  name,
  origin,
  group: "Local servers",
});

const hosted = (id: string, name: string, keyVariable: string, origin?: string): Provider => ({
  id,
  name,
  origin,
  keyVariable,
  group: "Hosted providers",
});

export const PROVIDERS: readonly Provider[] = [
  local("ollama", "Ollama", "http://localhost:11434"),
  local("lmstudio", "LM Studio", "http://localhost:1234"),
  local("llamacpp", "llama.cpp", "http://localhost:8080"),
  local("vllm", "vLLM", "http://localhost:8000"),
  hosted("anthropic", "Anthropic", "ANTHROPIC_API_KEY", "https://api.anthropic.com"),
  hosted("azure", "Azure OpenAI", "AZURE_OPENAI_API_KEY"),
  hosted("dashscope", "DashScope", "DASHSCOPE_API_KEY", "https://dashscope.aliyuncs.com"),
  hosted("deepseek", "DeepSeek", "DEEPSEEK_API_KEY", "https://api.deepseek.com"),
  hosted("gemini", "Gemini", "GEMINI_API_KEY", "https://generativelanguage.googleapis.com"),
  hosted("openai", "OpenAI", "OPENAI_API_KEY", "https://api.openai.com"),
  hosted("openrouter", "OpenRouter", "OPENROUTER_API_KEY", "https://openrouter.ai"),
  { id: "compatible", name: "Any chat-completions endpoint", group: "Other" },
];

export function whatIsSent(host: string | undefined): string {
  return host
    ? `For each title, up to 1000 characters of what you and the assistant wrote go to ${host}. Text that looks like a secret is masked first. Tool calls, their output and reasoning are left out.`
    : "Titles are made on this machine, and nothing is sent anywhere.";
}
