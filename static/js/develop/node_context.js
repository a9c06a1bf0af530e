// What a node can refer to, and which nodes follow it.

/** Stands for an upstream value until the job runs, as it does on the server. */
const PLACEHOLDER = "0";

/** The parameters that reach a node over its edges. `origin` is the name of the node that outputs one. */
export function upstreamInputs(job, key) {
  const names = new Map(job.nodes.map((node) => [node.key, node.name]));
  return (job.inputs[key] ?? []).map(({ name, origin, secret }) => ({ name, origin: names.get(origin), secret }));
}

/** All that an editor is told about its node's place in the job. When it changes, the editor is mounted anew. */
export function surroundings(job, key) {
  return {
    expressions: job.params,
    upstream: upstreamInputs(job, key),
    downstream: job.nodes.filter((node) => node.after.includes(key)).map((node) => node.name),
  };
}

/** `values` are the job's parameters as they would be now. */
export function editorContext({ upstream, downstream }, values) {
  const inputs = [
    ...Object.entries(values).map(([name, { text }]) => ({ name, origin: null, secret: false, value: text, detail: text })),
    ...upstream.map((input) => ({ ...input, value: PLACEHOLDER, detail: interpolate(gettext("from %(origin)s"), input, true) })),
  ];
  return { inputs, downstream, params: Object.fromEntries(inputs.map(({ name, value }) => [name, value])) };
}
