-- Makes a mistake, waits to be told, mends it, and hovers.
local function count_becomes(count)
  assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == count end), "no diagnostics came")
end

local ok, problem = pcall(function()
  vim.lsp.buf_attach_client(0, vim.lsp.start_client({ cmd = { vim.env.SMELT, "lsp" }, root_dir = vim.fn.getcwd() }))
  vim.api.nvim_buf_set_text(0, 6, 11, 6, 15, { "aera" })
  count_becomes(1)
  local first = vim.diagnostic.get(0)[1]
  io.stdout:write(first.lnum, ": ", first.message:match("[^\n]*"), "\n")
  vim.api.nvim_buf_set_text(0, 6, 11, 6, 15, { "area" })
  count_becomes(0)
  io.stdout:write("mended\n")
  local place = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = 6, character = 5 } }
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/hover", place, 60000))
  io.stdout:write(answer.result.contents.value:match("\n([^\n]*)"), "\n")
end)
if not ok then
  io.stderr:write(problem)
end
vim.cmd("quitall!")
