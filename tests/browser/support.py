"""Gestures that several browser tests make."""


def pick(combobox, label):
    """Chooses the first option that holds `label` in a searchable picker."""
    combobox.focus()
    combobox.press_sequentially(label)
    options = combobox.page.locator(f"#{combobox.get_attribute('aria-controls')} [role=option]")
    options.filter(has_text=label).first.click()
