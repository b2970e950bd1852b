---@meta

---@alias title_lsp.Scope "workspace"|"all"
---@alias title_lsp.Cancel fun()

---@class title_lsp.Error
---@field reason string The server's, or `cancelled`, `no_server` or `server_stopped`.
---@field message string

---@class title_lsp.Name
---@field sessionId string
---@field agent? string Tells equal ids apart.

---@class title_lsp.Match
---@field entry? integer Absent for a match in the title, folder or branch.
---@field role string
---@field text string
---@field ranges [integer, integer][] In UTF-16 units.

---@class title_lsp.Session: title_lsp.Name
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
---@field heldReason? string
---@field running? boolean
---@field interactive? boolean
---@field resume? string[]
---@field pinned? boolean
---@field hidden? boolean
---@field kept? boolean Only our copy is left.
---@field archived? boolean
---@field expiresAt? string
---@field snippet? string
---@field matches? title_lsp.Match[]

---@class title_lsp.ListParams
---@field scope? title_lsp.Scope
---@field agents? string[]
---@field folder? string
---@field branch? string
---@field since? string
---@field until? string
---@field headless? boolean
---@field hidden? boolean
---@field pinned? boolean
---@field pinnedFirst? boolean
---@field query? string
---@field limit? integer
---@field cursor? string

---@class title_lsp.SearchParams: title_lsp.ListParams
---@field filterWords? boolean Take words such as `agent:codex` in the query as filters.

---@class title_lsp.Page
---@field sessions title_lsp.Session[]
---@field total integer
---@field nextCursor? string
---@field indexing boolean
---@field elsewhere? integer For a search that finds nothing here: the hits in other projects.

---@class title_lsp.ReadParams: title_lsp.Name
---@field steps? boolean
---@field from? integer
---@field limit? integer
---@field cursor? string

---@class title_lsp.Entry
---@field role "user"|"assistant"|"command"|"file"|"error"
---@field text string
---@field entry integer
---@field time? string

---@class title_lsp.Dialog
---@field messages title_lsp.Entry[]
---@field nextCursor? string

---@class title_lsp.Launch
---@field argv string[]
---@field cwd string
---@field env? table<string, string>
---@field note? string

---@class title_lsp.Description
---@field model? { fastModel: string, host: string? }
---@field sends string

---@alias title_lsp.PickerName "snacks"|"telescope"|"fzf-lua"|"select"

---@class title_lsp.PickOptions
---@field scope? title_lsp.Scope
---@field query? string
---@field prompt? string
---@field picker? title_lsp.PickerName
---@field options? table The picker plugin's own, such as its layout.
---@field on_choice? fun(session: title_lsp.Session, query: string?) Default: read it.

---@class title_lsp.Chat
---@field prefix string How the ids of its sessions start.
---@field resume fun(session: title_lsp.Session)

---@class title_lsp.Message
---@field role "user"|"assistant"|"model"|"tool"
---@field text? string
---@field parts? table[]
---@field id? string|integer
---@field regenerated? boolean This reply takes the place of the last one.

---@class title_lsp.TurnParams
---@field sessionId string
---@field messages title_lsp.Message[]
---@field cwd? string
---@field interactive? boolean

---Exactly one of `title`, `auto`, `args` and `clear`.
---@class title_lsp.RenameParams: title_lsp.Name
---@field title? string
---@field auto? boolean
---@field args? string
---@field clear? boolean

---@class title_lsp.TitleChange: title_lsp.Name
---@field title? string
---@field titleSource? "auto"|"manual"
---@field held boolean

---@class title_lsp.Renamed: title_lsp.TitleChange
---@field heldReason? string
---@field previous? { title: string?, titleSource: string? }
