// What adds itself to every open flow. Each entry is called with the FlowBench.

import { attach as backfill } from "../backfills/attachment.js";
import { attach as dependencies } from "../dependencies/attachment.js";
import { attach as publishing } from "../publishing/attachment.js";
import { attach as debugging } from "./debug.js";

export const ATTACHMENTS = [dependencies, backfill, publishing, debugging];
