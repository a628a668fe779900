//! What the editor has said that it can take, and what the server offers in return.

use serde_json::{Value, json};

pub const INLINING: &str = "refactor.inline";

#[derive(Clone, Copy)]
pub struct Client {
    pub prefers_markdown: bool,
    pub takes_related_information: bool,
    pub takes_nested_symbols: bool,
    /// An editor that lists its kinds of symbol copes with any. Another knows only those of the first protocol.
    pub takes_any_document_symbol: bool,
    pub takes_any_workspace_symbol: bool,
    pub takes_edits_in_actions: bool,
    pub takes_versioned_edits: bool,
}

impl Client {
    pub fn with(capabilities: &Value) -> Client {
        let (document, workspace) = (&capabilities["textDocument"], &capabilities["workspace"]);
        Client {
            prefers_markdown: document["hover"]["contentFormat"][0] == "markdown",
            takes_related_information: document["publishDiagnostics"]["relatedInformation"] == true,
            takes_nested_symbols: document["documentSymbol"]["hierarchicalDocumentSymbolSupport"] == true,
            takes_any_document_symbol: document["documentSymbol"]["symbolKind"]["valueSet"].is_array(),
            takes_any_workspace_symbol: workspace["symbol"]["symbolKind"]["valueSet"].is_array(),
            takes_edits_in_actions: document["codeAction"]["codeActionLiteralSupport"].is_object(),
            takes_versioned_edits: workspace["workspaceEdit"]["documentChanges"] == true,
        }
    }

    pub fn offer(self) -> Value {
        const INCREMENTAL: u8 = 2;
        let actions = if self.takes_edits_in_actions { json!({"codeActionKinds": [INLINING]}) } else { json!(false) };
        json!({
            "positionEncoding": "utf-16",
            "textDocumentSync": {"openClose": true, "change": INCREMENTAL, "save": true},
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "implementationProvider": true,
            "completionProvider": {},
            "documentSymbolProvider": true,
            "workspaceSymbolProvider": true,
            "documentFormattingProvider": true,
            "codeActionProvider": actions,
        })
    }

    pub fn code_block(self, language: &str, code: &str) -> String {
        if self.prefers_markdown { format!("```{language}\n{code}\n```") } else { code.to_owned() }
    }

    pub fn markup(self, text: String) -> Value {
        json!({"kind": if self.prefers_markdown { "markdown" } else { "plaintext" }, "value": text})
    }

    /// With the version, the editor refuses the edit if the text has changed since.
    pub fn workspace_edit(self, uri: &str, version: &Value, edit: Value) -> Value {
        if self.takes_versioned_edits {
            json!({"documentChanges": [{"textDocument": {"uri": uri, "version": version}, "edits": [edit]}]})
        } else {
            json!({"changes": {uri: [edit]}})
        }
    }
}
