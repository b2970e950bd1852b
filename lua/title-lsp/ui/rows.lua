---Sessions as rows of aligned columns, for the sidebar and the pickers.
local age = require("title-lsp.ui.age")
local connection = require("title-lsp.server.connection")
local tasks = require("title-lsp.server.tasks")
local text = require("title-lsp.text")

local M = {}

local MIN_LABEL = 12
local MIN_LABEL_BESIDE_PROJECT = 28
local MIN_AGENT = 6
local MAX_PROJECT = 16
local MAX_PROJECT_PARTS = 8

---@param session title_lsp.SessionRow|title_lsp.RecapSession
---@return string
local function project_path(session)
  return session.projectPath or session.cwd
end

---@param path string
---@param count integer
---@return string
local function last_parts(path, count)
  local parts = vim.split(path, "[/\\]", { trimempty = true })
  return table.concat(parts, "/", math.max(#parts - count + 1, 1))
end

---Projects of the same name are shown with the parent folder that tells them apart.
---@param sessions (title_lsp.SessionRow|title_lsp.RecapSession)[]
---@return fun(session: title_lsp.SessionRow): string
function M.project_names(sessions)
  local paths_by_name = {}
  for _, session in ipairs(sessions) do
    paths_by_name[session.project] = paths_by_name[session.project] or {}
    paths_by_name[session.project][project_path(session)] = true
  end
  local names = {}
  for name, paths in pairs(paths_by_name) do
    for path in pairs(paths) do
      local count = 1
      local function clashes(other)
        return other ~= path and last_parts(other, count) == last_parts(path, count)
      end
      while count < MAX_PROJECT_PARTS and vim.iter(pairs(paths)):any(clashes) do
        count = count + 1
      end
      names[path] = count == 1 and name or last_parts(path, count):gsub("/.*/", "/…/")
    end
  end
  return function(session)
    return names[project_path(session)]
  end
end

---A filter such as `in:` or `commit:` reaches other projects whatever the scope.
---@param scope title_lsp.Scope
---@param sessions title_lsp.SessionRow[]
---@return boolean
function M.need_projects(scope, sessions)
  local folder = connection.folder()
  return scope == "all"
    or vim.iter(sessions):any(function(session)
      local is_here = vim.fs.relpath(folder, session.cwd)
        or vim.fs.relpath(project_path(session), folder)
      return not is_here
    end)
end

---@param session title_lsp.SessionRow
---@return title_lsp.Chunk
local function marker(session)
  if tasks.is_renaming(session) then
    return { text.fit("…", 2), "TitleLspActive" }
  elseif session.status == "waiting" then
    return { text.fit("◆", 2), "TitleLspAttention" }
  elseif session.running then
    return { text.fit("●", 2), "TitleLspActive" }
  elseif session.stale then
    return { text.fit("↻", 2), "TitleLspAttention" }
  end
  return { session.title and "  " or "~ ", "TitleLspDetail" }
end

---@param session title_lsp.SessionRow
---@param cells integer
---@return title_lsp.Chunk
local function label(session, cells)
  local group = not session.title and "TitleLspUntitled"
    or session.titleSource == "auto" and "TitleLspAuto"
    or "TitleLspTitle"
  local marked = text.join(" ", {
    session.pinned and "★",
    session.forkOf and "↳",
    session.continuedFrom and "»",
    session.label,
  })
  return { text.fit(marked, cells), group }
end

---A narrow row drops the agent first, and then the age.
---@param sessions title_lsp.SessionRow[]
---@param width integer
---@param with_projects boolean
---@return fun(session: title_lsp.SessionRow): title_lsp.Chunk[] format
---@return boolean shows_agent
function M.formatter(sessions, width, with_projects)
  local project_name = M.project_names(sessions)
  local project, agent, when = 0, MIN_AGENT, 3
  for _, session in ipairs(sessions) do
    agent = math.max(agent, #session.agent)
    project = with_projects and math.max(project, text.width(project_name(session))) or 0
  end
  project = math.min(project, MAX_PROJECT, math.floor(width / 4))

  local function room()
    return vim.iter({ project, agent, when }):fold(width - 2, function(left, cells)
      return cells > 0 and left - cells - 1 or left
    end)
  end
  if room() < (project > 0 and MIN_LABEL_BESIDE_PROJECT or MIN_LABEL) then
    agent = 0
  end
  if room() < MIN_LABEL then
    when = 0
  end
  local label_cells = math.max(room(), 2)

  return function(session)
    local chunks = { marker(session), label(session, label_cells) }
    for _, column in ipairs({
      { project, project_name(session), "TitleLspProject" },
      { agent, session.agent, "TitleLspAgent" },
      { when, ("%3s"):format(age(session.updatedAt)), "TitleLspDetail" },
    }) do
      if column[1] > 0 then
        table.insert(chunks, { " " .. text.fit(column[2], column[1]), column[3] })
      end
    end
    return chunks
  end,
    agent > 0
end

return M
