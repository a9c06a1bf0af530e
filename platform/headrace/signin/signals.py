from django.dispatch import Signal

identity_linked = Signal()  # request, identity
# request, provider, reason: a Message. The provider has vouched for someone, in vain.
sign_in_refused = Signal()
