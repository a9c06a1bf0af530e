// The SQL node's editor: the script, checked while it is typed, beside what it can name.

import { sqlEditor } from "../../code/sql.js";
import { loadCatalogue } from "../../code/sql_catalogue.js";
import { api, ApiError } from "../../ui/api.js";
import { debounce, element } from "../../ui/dom.js";
import { nameList } from "./name_list.js";

const CHECK_AFTER_MILLISECONDS = 700;
const ADVICE = gettext("Name tables as layer.table. All statements run in one transaction.");
const EXAMPLE = "insert into dws.sales\nselect created_at::date, sum(amount) from stg.orders group by 1;";

export const trial = {
  note: gettext("A trial writes to copies of the tables, with their first 10,000 rows or all of them. No real data changes."),
  offersFull: true,
};

function asProblem({ line, level, message }) {
  const blocks = level === "block";
  const text = blocks ? gettext("Blocked by a SQL rule: %(problem)s") : gettext("Warning from a SQL rule: %(problem)s");
  return { line, message: interpolate(text, { problem: message }, true), severity: blocks ? "error" : "warning" };
}

export async function mount(container, { config, params, inputs, readOnly, changed }) {
  const [catalogue, { functions }] = await Promise.all([loadCatalogue(), api.get("sql/functions/")]);
  const unknown = inputs.filter(({ origin }) => origin).map(({ name }) => name);
  const details = Object.fromEntries(inputs.map(({ name, detail }) => [name, detail]));
  const root = element("div", { class: "sql-node" });
  container.append(root);
  // Replaced whenever the answer to a check under way would be out of date.
  let current = new AbortController();

  function dropCheck() {
    current.abort();
    current = new AbortController();
  }

  async function check(signal) {
    if (signal.aborted) return;
    try {
      const script = editor.text;
      const reply = script.trim() ? await api.post("sql/check/", { script, params, unknown }, { signal }) : { problems: [], findings: [] };
      if (!signal.aborted) editor.showProblems([...reply.problems, ...reply.findings.map(asProblem)]);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof ApiError)) throw error;
      editor.showProblems([{ message: error.detail }]);
    }
  }

  const checkSoon = debounce(check, CHECK_AFTER_MILLISECONDS);
  const editor = await sqlEditor(root, {
    text: config?.script,
    label: gettext("SQL script"),
    placeholder: `-- ${ADVICE}\n${EXAMPLE}`,
    catalogue,
    functions,
    params: details,
    readOnly,
    changed() {
      dropCheck();
      checkSoon(current.signal);
      changed();
    },
  });
  root.append(nameList({ catalogue, params: details, insert: readOnly ? null : editor.insert }));
  check(current.signal);

  return {
    read: () => ({ script: editor.text }),
    showProblems(problems) {
      dropCheck();
      editor.showProblems(problems);
      // A save lets unknown columns pass, so they are marked again after it.
      if (!problems.length) checkSoon(current.signal);
    },
    destroy() {
      dropCheck();
      editor.destroy();
      root.remove();
    },
  };
}
