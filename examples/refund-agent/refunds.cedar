@id("own-orders") @reason("the order belongs to someone else")
forbid (principal, action == Action::"shop/refund", resource)
unless { principal in Group::"support" || context.facts.customer == principal.subject };

@id("order-cost") @reason("it is more than the order cost")
forbid (principal, action == Action::"shop/refund", resource)
when { context.input.cents > context.facts.order_cents };

@id("large-refund") @approval("it is more than 100.00") @approvers("supervisors")
forbid (principal, action == Action::"shop/refund", resource)
when { context.input.cents > 10000 };
