---Installs the server from the plugin's own checkout, with uv or else with venv and pip.
local executable = require("title-lsp.server.executable")
local programs = require("title-lsp.programs")
local report = require("title-lsp.report")
local requests = require("title-lsp.server.requests")
local connection = require("title-lsp.server.connection")

local M = {}

local PYTHONS =
  { "python3", "python3.14", "python3.13", "python3.12", "python3.11", "python", "py" }
local IS_RECENT = "import sys; sys.exit(sys.version_info < (3, 11))"
local MAX_LINES_SHOWN = 8

local folder = vim.fs.dirname(executable.environment)
local installing = false

---Suspends the calling coroutine until the command ends.
---@async
---@param cmd string[]
---@return boolean succeeded
---@return string output
local function run(cmd)
  local thread = coroutine.running()
  -- Not in the user's project, whose modules and uv.toml would affect the install.
  local started, problem = pcall(vim.system, cmd, { cwd = folder, text = true }, function(result)
    vim.schedule(function()
      local output = result.stderr ~= "" and result.stderr or result.stdout
      coroutine.resume(thread, result.code == 0 and result.signal == 0, output)
    end)
  end)
  if not started then
    return false, tostring(problem)
  end
  return coroutine.yield()
end

---@async
---@param cmd string[]
local function must(cmd)
  local succeeded, output = run(cmd)
  if not succeeded then
    local last = vim.iter(vim.split(vim.trim(output), "\n")):rev():take(MAX_LINES_SHOWN):rev()
    error(("%s failed:\n%s"):format(table.concat(cmd, " "), last:join("\n")), 0)
  end
end

---@async
---@return string
local function find_python()
  for _, name in ipairs(PYTHONS) do
    local python = programs.find(name)
    if python and run({ python, "-c", IS_RECENT }) then
      return python
    end
  end
  error("The server needs uv, or Python 3.11 or later, on PATH.", 0)
end

---@async
local function install()
  local environment, python = executable.environment, executable.in_environment("python")
  vim.fn.mkdir(folder, "p")
  local uv = programs.find("uv")
  if uv then
    if not run({ python, "-c", IS_RECENT }) then
      vim.fn.delete(environment, "rf")
      must({ uv, "venv", "--no-project", "--python", ">=3.11", environment })
    end
    local options = { "--python", python, "--reinstall-package", "title-lsp", "--compile-bytecode" }
    must(vim.list_extend({ uv, "pip", "install", executable.checkout }, options))
  else
    if not run({ python, "-m", "pip", "--version" }) then
      must({ find_python(), "-m", "venv", "--clear", environment })
    end
    must({ python, "-m", "pip", "install", "--disable-pip-version-check", executable.checkout })
  end
end

function M.run()
  if installing then
    return report.info("The server is already being installed.")
  end
  installing = true
  report.info("Installing the server…")
  coroutine.wrap(function()
    local installed, problem = pcall(install)
    installing = false
    if not installed then
      return report.error(tostring(problem))
    end
    report.info("The server is installed.")
    connection.stop()
    problem = requests.connect()
    if problem then
      report.error(problem)
    end
  end)()
end

return M
