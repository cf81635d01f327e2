package io.millrace.redis.session;

import io.millrace.model.status.GroupLag;
import io.millrace.redis.connection.RedisCommand;
import io.millrace.redis.connection.Reply;
import io.millrace.redis.connection.ServerConnections;
import java.util.ArrayList;
import java.util.List;

final class ConsumerGroups {
    private ConsumerGroups() {}

    static List<GroupLag> lags(ServerConnections servers, List<String> streams) {
        List<Reply> replies = servers.ask(streams.stream()
                .map(key -> RedisCommand.of("XINFO", "GROUPS", key))
                .toList());
        List<GroupLag> lags = new ArrayList<>();
        for (int i = 0; i < streams.size(); i++) {
            for (Reply group : replies.get(i).items()) {
                double entries = group.field("lag") instanceof Reply.Count lag ? (double) lag.number() : Double.NaN;
                lags.add(new GroupLag(streams.get(i), group.field("name").text(), entries));
            }
        }
        return lags;
    }
}
