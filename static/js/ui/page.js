// What the server said about this page, and who is looking at it.

const { dataset } = document.body;

export const space = { key: dataset.space, timeZone: dataset.timeZone };
export const { username } = dataset;

/** Whether the user's role allows "operate", "develop", "administer" or "own". */
export function may(action) {
  return dataset.may.split(" ").includes(action);
}

/** Whether both the role and the user's permissions allow "operate" or "develop" on a job from the API. */
export function mayOn(job, action) {
  return may(action) && job.may_operate;
}

/** The value that a template wrote with `json_script`. */
export function pageData(id) {
  return JSON.parse(document.getElementById(id).textContent);
}
