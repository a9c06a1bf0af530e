from django.urls import path

from headrace.signin import views

urlpatterns = [
    path("<slug:provider_id>/", views.SignIn.as_view(), name="sign-in-with"),
    path("<slug:provider_id>/link/", views.Link.as_view(), name="link-identity"),
    # allauth finds the callback by this name.
    path("<slug:provider_id>/callback/", views.ComeBack.as_view(), name="openid_connect_callback"),
]
