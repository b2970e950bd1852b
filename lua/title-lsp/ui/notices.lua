---What the sidebar and the pickers say about a result, besides its sessions.
local text = require("title-lsp.text")

local M = {}

---How the user does each thing in this list, such as "w" or ":TitleLsp cancel".
---@class title_lsp.Controls
---@field reword? string
---@field cancel? string
---@field show_hidden? string
---@field title_all? string
---@field decline? string

---@param control? string
---@param effect string
---@return string?
local function instruction(control, effect)
  return control and ("%s: %s."):format(control, effect)
end

---@param controls title_lsp.Controls
---@return string
function M.rewording(controls)
  local cancel = instruction(controls.cancel, "cancel")
  return text.join(" ", { "Asking the model for other words…", cancel })
end

---@param page title_lsp.ListResult
---@param controls title_lsp.Controls
---@return string[]
function M.of_page(page, controls)
  local notices = {}
  local function add(...)
    local notice = text.join(" ", { ... })
    if notice ~= "" then
      table.insert(notices, notice)
    end
  end
  add(page.hint)
  add(page.note)
  if page.hidden then
    local count = ("Found in %s."):format(text.count(page.hidden, "hidden session"))
    add(count, instruction(controls.show_hidden, "show"))
  end
  if page.queries then
    add(("Also searched, from %s: %s"):format(page.rewordedBy, table.concat(page.queries, " · ")))
  elseif page.suggestReword then
    add(instruction(controls.reword, "search in other words, which sends the query to the model"))
  end
  return notices
end

---@param untitled integer
---@param controls title_lsp.Controls
---@return string
function M.offer(untitled, controls)
  return text.join(" ", {
    ("%s could have a title."):format(text.count(untitled, "session")),
    "Nothing is sent until you agree.",
    instruction(controls.title_all, "choose a model"),
    instruction(controls.decline, "no, thanks"),
  })
end

return M
