---@meta

---@alias title_lsp.Scope "workspace"|"all"
---@alias title_lsp.Cancel fun()

---@class title_lsp.Error
---@field reason string The server's, or `cancelled`, `no_server` or `server_stopped`.
---@field message string

---@class title_lsp.Session
---@field sessionId string
---@field agent string
---@field cwd string
---@field path string
---@field label string The title, or a guess at one that is not stored.
---@field title? string
---@field titleSource? "auto"|"manual"
---@field firstPrompt? string
---@field gitBranch? string
---@field createdAt string
---@field updatedAt string
---@field held boolean The title is not in the agent's own store.
---@field running? boolean
---@field interactive? boolean
---@field resume? string[]
---@field snippet? string

---@class title_lsp.ListParams
---@field scope? title_lsp.Scope
---@field agents? string[]
---@field query? string
---@field limit? integer
---@field cursor? string

---@class title_lsp.Page
---@field sessions title_lsp.Session[]
---@field total integer
---@field nextCursor? string
---@field indexing boolean

---@class title_lsp.Message
---@field role "user"|"assistant"|"model"|"tool"
---@field text? string
---@field parts? table[]
---@field id? string|integer

---@class title_lsp.TurnParams
---@field sessionId string
---@field messages title_lsp.Message[]
---@field cwd? string
---@field interactive? boolean

---Exactly one of `title`, `auto` and `args`.
---@class title_lsp.RenameParams
---@field sessionId string
---@field title? string
---@field auto? boolean
---@field args? string

---@class title_lsp.TitleChange
---@field sessionId string
---@field agent? string
---@field title? string
---@field titleSource? "auto"|"manual"
---@field held boolean
