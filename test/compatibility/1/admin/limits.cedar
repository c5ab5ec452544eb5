@approval("it is a payment")
forbid (principal, action in Action::"pay", resource);
