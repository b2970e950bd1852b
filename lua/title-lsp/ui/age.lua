local UNITS =
  { { "y", 365 * 86400 }, { "w", 7 * 86400 }, { "d", 86400 }, { "h", 3600 }, { "m", 60 } }

---Computed here, because `os.time` reads a date as local time.
---@param time string ISO 8601, in UTC.
---@return integer
local function seconds_since_epoch(time)
  local year, month, day, hour, minute, second =
    unpack(vim.tbl_map(tonumber, { time:match("(%d+)-(%d+)-(%d+)T(%d+):(%d+):(%d+)") }))
  -- With March as the first month, a leap day comes last in its year.
  if month < 3 then
    year, month = year - 1, month + 12
  end
  local leap_days = math.floor(year / 4) - math.floor(year / 100) + math.floor(year / 400)
  local days = 365 * year + leap_days + math.floor((153 * (month - 3) + 2) / 5) + day - 719469
  return ((days * 24 + hour) * 60 + minute) * 60 + second
end

---How long ago, such as `5m` or `3w`.
---@param time string ISO 8601, in UTC.
---@return string
return function(time)
  local seconds = os.time() - seconds_since_epoch(time)
  for _, unit in ipairs(UNITS) do
    if seconds >= unit[2] then
      return math.floor(seconds / unit[2]) .. unit[1]
    end
  end
  return "now"
end
