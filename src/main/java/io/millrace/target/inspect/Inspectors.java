package io.millrace.target.inspect;

import io.millrace.change.Problem;
import io.millrace.change.RowShape;
import io.millrace.target.Destination;
import io.millrace.target.Inspector;
import io.millrace.target.access.AccessLine;
import io.millrace.target.connection.Command;
import io.millrace.target.connection.Reply;
import io.millrace.target.connection.Servers;
import java.nio.file.Path;
import java.util.List;

/** What the inspectors share: their connections, which they close, and the account's name for a refusal. */
public record Inspectors(Servers servers, String username, Destination destination) {

    public Inspector open(RowShape shape, Path scratch) {
        return destination.appends() ? StreamInspector.open(this, shape, scratch) : new HashInspector(this, shape);
    }

    /** Errors about a key's type are the caller's; any other is thrown. */
    List<Reply> read(List<Command> commands) {
        List<Reply> replies = servers.ask(commands);
        for (Reply reply : replies) {
            if (reply.isDenied()) {
                throw new Problem(
                                Problem.Code.PERMISSION,
                                "The Redis account may not run "
                                        + commands.get(0).name() + ", which verify needs.",
                                AccessLine.of(username, List.of(destination)).advice())
                        .exception();
            }
            if (!reply.failedWith("WRONGTYPE")) {
                servers.first().expect(reply);
            }
        }
        return replies;
    }
}
