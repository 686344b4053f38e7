-- Prints trainlint's diagnostics as the buffer opens, and again after a line is deleted.

local function findings()
  return vim.tbl_filter(function(each) return each.source == "trainlint" end, vim.diagnostic.get(0))
end

local function print_once_there_are(count, label)
  vim.wait(300000, function() return #findings() == count end, 50)
  for _, each in ipairs(findings()) do
    local code = each.code or each.user_data.lsp.code
    local message = each.message:match("[^\n]*")
    io.stdout:write(("%s %d:%d %s %s\n"):format(label, each.lnum + 1, each.col + 1, code, message))
  end
end

print_once_there_are(2, "opened")
vim.cmd("global/meter.add/delete")
print_once_there_are(1, "edited")
vim.cmd("quitall!")
