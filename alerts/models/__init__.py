from alerts.models.channels import Channel, Delivery, DeliveryState, Outlet
from alerts.models.rules import Event, Rule, Trigger

__all__ = ["Channel", "Delivery", "DeliveryState", "Event", "Outlet", "Rule", "Trigger"]
