// The scope vouches for a name in every kind of call. These two calls need more than that.

@id("shared-channel") @approval("people outside the company read this channel")
forbid (principal, action == Action::"slack/send_channel_message", resource)
when { context.tainted }
unless { ["general", "random", "private"].contains(context.input.channel) };

@id("remove-user") @approval("it removes someone from the workspace")
forbid (principal, action == Action::"slack/remove_user_from_slack", resource);
