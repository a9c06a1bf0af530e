from alerts.models.channels import Channel, Delivery, DeliveryState, Outlet

__all__ = ["Channel", "Delivery", "DeliveryState", "Outlet"]
