---Sessions as rows of aligned columns, for the sidebar and the pickers.
local age = require("title-lsp.ui.age")
local tasks = require("title-lsp.server.tasks")
local text = require("title-lsp.text")

local M = {}

local NARROWEST_LABEL = 12
local READABLE_LABEL = 28
local NARROWEST_AGENT = 6
local WIDEST_PROJECT = 16

---@alias title_lsp.Chunk [string, string?] Text and its highlight group.

---Each folder's name, with as many of its parents as tell it from the others.
---@param sessions title_lsp.Session[]
---@return table<string, string>
function M.projects(sessions)
  local endings, shared, names = {}, {}, {}
  for _, session in ipairs(sessions) do
    if not endings[session.cwd] then
      local own = {}
      for part in vim.iter(vim.split(session.cwd, "[/\\]", { trimempty = true })):rev() do
        table.insert(own, own[1] and part .. "/" .. own[#own] or part)
        shared[own[#own]] = shared[own[#own]] ~= nil
      end
      endings[session.cwd] = own
    end
  end
  for cwd, own in pairs(endings) do
    names[cwd] = vim.iter(own):find(function(ending)
      return not shared[ending]
    end) or cwd
  end
  return names
end

---@param session title_lsp.Session
---@return title_lsp.Chunk
local function marker(session)
  if tasks.find(session) then
    return { text.fit("…", 2), "TitleLspActive" }
  elseif session.running then
    return { text.fit("●", 2), "TitleLspActive" }
  end
  return { session.title and "  " or "~ ", "TitleLspDetail" }
end

---@param session title_lsp.Session
---@param cells integer
---@return title_lsp.Chunk
local function label(session, cells)
  local group = not session.title and "TitleLspUntitled"
    or session.titleSource == "auto" and "TitleLspAuto"
    or "TitleLspTitle"
  return { text.fit((session.pinned and "★ " or "") .. session.label, cells), group }
end

---A narrow row gives up the agent before the project.
---@param sessions title_lsp.Session[]
---@param width integer
---@param with_projects boolean
---@return fun(session: title_lsp.Session): title_lsp.Chunk[] format
function M.formatter(sessions, width, with_projects)
  local projects = with_projects and M.projects(sessions) or {}
  local project, agent, when = 0, NARROWEST_AGENT, 3
  for _, session in ipairs(sessions) do
    agent = math.max(agent, #session.agent)
    project = math.max(project, text.width(projects[session.cwd] or ""))
  end
  project = math.min(project, WIDEST_PROJECT, math.floor(width / 3))

  local function room()
    return vim.iter({ project, agent, when }):fold(width - 2, function(left, cells)
      return cells > 0 and left - cells - 1 or left
    end)
  end
  if room() < (project > 0 and READABLE_LABEL or NARROWEST_LABEL) then
    agent = 0
  end
  if room() < NARROWEST_LABEL then
    when = 0
  end
  local label_cells = math.max(room(), 2)

  return function(session)
    local chunks = { marker(session), label(session, label_cells) }
    for _, column in ipairs({
      { project, projects[session.cwd], "TitleLspProject" },
      { agent, session.agent, "TitleLspAgent" },
      { when, ("%3s"):format(age(session.updatedAt)), "TitleLspDetail" },
    }) do
      if column[1] > 0 then
        table.insert(chunks, { " " .. text.fit(column[2], column[1]), column[3] })
      end
    end
    return chunks
  end
end

---@param chunks title_lsp.Chunk[]
---@return string line
---@return { [1]: [integer, integer], [2]: string }[] highlights Bytes, and their group.
function M.join(chunks)
  local line, highlights = "", {}
  for _, chunk in ipairs(chunks) do
    table.insert(highlights, { { #line, #line + #chunk[1] }, chunk[2] })
    line = line .. chunk[1]
  end
  return line, highlights
end

return M
