import { revisionText } from "../develop/toolbar.js";
import { stateLook } from "../ui/states.js";

function kindOf({ type, node_count: count }, types) {
  const label = interpolate(ngettext("%(count)s node", "%(count)s nodes", count), { count }, true);
  return types.get(type) ?? { icon: "sitemap", colour: "#667382", label };
}

/** How a job of a flow looks on the canvas. */
export function jobCard(job, types) {
  const { id, name, x, y, status, configured, submitted } = job;
  const { icon, colour, label } = kindOf(job, types);
  const statusLabel = stateLook(status).label;
  const detail = [label, status !== "offline" && statusLabel, !submitted && gettext("Not submitted")].filter(Boolean).join(" · ");
  return {
    id: String(id),
    name,
    x,
    y,
    icon,
    colour,
    detail: configured ? detail : gettext("Not configured"),
    tone: configured ? null : "warning",
    hint: [label, revisionText(job), statusLabel, !job.scheduled && gettext("No schedule")].filter(Boolean).join(" · "),
  };
}
