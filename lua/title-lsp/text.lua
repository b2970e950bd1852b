---Text measured in screen cells.
local M = {}

M.width = vim.api.nvim_strwidth

---@param text string
---@return string
function M.one_line(text)
  return (text:gsub("[%z\1-\31\127]", " "))
end

---Cut to at most `cells`.
---@param text string
---@param cells integer
---@return string
function M.cut(text, cells)
  text = M.one_line(text)
  if M.width(text) > cells then
    local room = cells - M.width("…")
    local characters = math.max(room, 0)
    repeat
      text = vim.fn.strcharpart(text, 0, characters, true)
      characters = characters - 1
    until M.width(text) <= room or text == ""
    text = text .. "…"
  end
  return text
end

---Cut or pad to exactly `cells`.
---@param text string
---@param cells integer
---@return string
function M.fit(text, cells)
  text = M.cut(text, cells)
  return text .. (" "):rep(cells - M.width(text))
end

---@param text string
---@param cells integer
---@return string[]
function M.wrap(text, cells)
  local lines = {}
  for word in M.one_line(text):gmatch("[^ ]+") do
    if lines[1] and M.width(lines[#lines] .. " " .. word) <= cells then
      lines[#lines] = lines[#lines] .. " " .. word
    else
      table.insert(lines, word)
    end
  end
  return lines
end

return M
