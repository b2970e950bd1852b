---Chooses a fast model, tries it on a sample, and saves it once the user agrees.
local config = require("title-lsp.config")
local events = require("title-lsp.events")
local offer = require("title-lsp.server.offer")
local prompts = require("title-lsp.ui.prompts")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local tasks = require("title-lsp.server.tasks")
local text = require("title-lsp.text")

local M = {}

---What was last typed for each provider, so that a second try starts from it.
---@type table<string, { model: string?, url: string?, variable: string? }>
local typed = vim.defaulttable(function()
  return {}
end)

---@param provider title_lsp.ProviderInfo
---@param on_choice fun(choice: title_lsp.SetModelParams)
local function ask_for_endpoint(provider, on_choice)
  local answers = typed[provider.name]
  local function finish(variable)
    -- Nil means that the prompt was dismissed, and an empty answer that there is no key.
    if not variable then
      return
    end
    variable = vim.trim(variable)
    if not variable:find("^[%u%d_]*$") then
      return report.error("Give the name of a variable, such as MY_API_KEY, and not the key.")
    end
    answers.variable = variable
    on_choice({
      fastModel = provider.name .. ":" .. answers.model,
      baseUrl = answers.url ~= provider.baseUrl and answers.url or nil,
      apiKeyEnv = variable ~= "" and variable or nil,
    })
  end
  prompts.input({ prompt = "Model name: ", default = answers.model }, function(model)
    answers.model = model
    prompts.input(
      { prompt = "URL: ", default = answers.url or provider.savedUrl or provider.baseUrl },
      function(url)
        answers.url = url
        -- A provider's usual key is not offered to another host.
        local usual = url == provider.baseUrl and provider.keyVariable or nil
        local prompt = "Name of the environment variable with the key, if any: "
        vim.ui.input({ prompt = prompt, default = answers.variable or usual }, finish)
      end
    )
  end)
end

---@param choice title_lsp.SetModelParams
---@param on_saved? fun()
local function save(choice, on_saved)
  local function announce(in_force)
    events.emit("ListChanged")
    if in_force.fastModel ~= choice.fastModel then
      local message = "Saved %s, but the environment sets %s, which stays in use."
      return report.warn(message:format(choice.fastModel, in_force.fastModel))
    end
    report.info(("Titles now come from %s."):format(choice.fastModel))
    if on_saved then
      on_saved()
    end
  end
  requests.send("session/setModel", choice, report.or_else(announce))
end

---@param choice title_lsp.SetModelParams
---@param on_saved? fun()
---@param on_no? fun()
local function try(choice, on_saved, on_no)
  report.info(("Trying %s on a sample. :TitleLsp cancel stops."):format(choice.fastModel))
  tasks.request("session/tryModel", choice, function(err, trial)
    if err then
      if not report.is_known(err) then
        report.error(("%s was not saved. %s"):format(choice.fastModel, report.explain(err)))
      end
      return
    end
    local question = text.join(" ", {
      ("Make titles with %s?"):format(choice.fastModel),
      ('It called a sample "%s", in %.1f s.'):format(trial.title, trial.seconds),
      trial.sends,
      "New sessions are titled in the background, unless autoTitle is false.",
    })
    local function agree()
      save(choice, on_saved)
    end
    prompts.choose(question, { { "Yes", agree }, { "No", on_no } })
  end)
end

---@param described title_lsp.DescribeResult
---@param on_saved? fun() With it, the user wants titles, which the built-in titler does not give.
function M.choose_from(described, on_saved)
  if config.current.settings.fastModel then
    local problem = not described.model and described.sends
    local advice = "setup() sets fastModel, so change it there. See :help title-lsp-settings."
    return report.error(text.join(" ", { problem, advice }))
  end
  local decline = described.offerTitles and offer.decline or nil
  local choices = {}
  for _, provider in ipairs(described.providers) do
    local function adopt(choice)
      try(choice, on_saved, decline)
    end
    local function choose()
      if provider.kind == "builtin" then
        save({ fastModel = provider.name })
      elseif provider.needsModel then
        ask_for_endpoint(provider, adopt)
      else
        adopt({ fastModel = provider.name })
      end
    end
    -- Neovim has no model of its own.
    local is_usable = provider.kind ~= "editor" and provider.installed ~= false
    if is_usable and not (on_saved and provider.kind == "builtin") then
      local effect = provider.host and "excerpts go to " .. provider.host
        or "sends nothing, and adds nothing to a label"
      table.insert(choices, { ("%s: %s"):format(provider.displayName, effect), choose })
    end
  end
  if decline then
    table.insert(choices, { "No, and do not offer this again", decline })
  end
  local now = described.model and ("Now: %s."):format(described.model.fastModel)
  local question = "Which model makes titles? It gets a sample first."
  prompts.choose(text.join(" ", { question, now }), choices)
end

function M.choose()
  requests.send("session/describe", nil, report.or_else(M.choose_from))
end

return M
