from django.urls import path

from scheduling.pages import ScheduleList

urlpatterns = [path("schedules/", ScheduleList.as_view(), name="schedule-list")]
