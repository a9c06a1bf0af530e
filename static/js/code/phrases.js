// CodeMirror's own words, by its keys. It puts a number where "$" stands.

export const phrases = {
  Find: pgettext("code search", "Find"),
  Replace: pgettext("code search", "Replace with"),
  next: pgettext("code search", "Next"),
  previous: pgettext("code search", "Previous"),
  all: pgettext("code search", "All"),
  "match case": pgettext("code search", "Match case"),
  regexp: pgettext("code search", "Regex"),
  "by word": pgettext("code search", "Words"),
  replace: pgettext("code search", "Replace"),
  "replace all": pgettext("code search", "Replace all"),
  close: gettext("Close"),
  "current match": pgettext("code search", "Current match"),
  "on line": pgettext("code search", "on line"),
  "replaced $ matches": pgettext("code search", "Matches replaced: $"),
  "replaced match on line $": pgettext("code search", "Replaced the match on line $"),
  "Go to line": pgettext("code search", "Go to line"),
  go: pgettext("code search", "Go"),
  Completions: gettext("Completions"),
  "Control character": gettext("Invisible character"),
  "Selection deleted": gettext("Selection deleted"),
};
