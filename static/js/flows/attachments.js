// What adds itself to every open flow. Each entry is called with the FlowBench.

export const ATTACHMENTS = [];
