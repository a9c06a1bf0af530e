"""How jobs plug into the apps below them."""

from headrace.spaces import registry, signals
from jobs import catalogue, documents, references

registry.sections.extend(documents.SECTIONS)
registry.searchers.insert(0, catalogue.search)
registry.usage_finders.append(references.jobs_using)
registry.dependant_finders.append(references.online_jobs_using)
signals.duties_ending.connect(catalogue.hand_over)
