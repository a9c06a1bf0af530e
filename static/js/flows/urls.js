import { pageUrl } from "../ui/api.js";

export const FLOW_ICON = "binary-tree-2";

export const flowUrl = (id) => pageUrl(`develop/flows/${id}/`);
