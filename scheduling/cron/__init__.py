"""The cron dialect: reading a line, finding its times and saying it in words. No Django here."""
