package io.millrace.target.connection;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.api.StatefulConnection;
import io.millrace.change.ProblemException;
import io.millrace.pipeline.Credentials.Address;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** One connection to one server. It never reconnects and never sends anything twice: after a failure it is closed. */
public final class Link implements AutoCloseable {
    private final Address address;
    private final StatefulConnection<byte[], byte[]> connection;
    private final Duration timeout;

    Link(Address address, StatefulConnection<byte[], byte[]> connection, Duration timeout) {
        this.address = address;
        this.connection = connection;
        this.timeout = timeout;
    }

    public Address address() {
        return address;
    }

    public Duration timeout() {
        return timeout;
    }

    public Pending send(Request request) {
        if (request.count() == 0) {
            return new Pending(CompletableFuture.completedFuture(List.of()));
        }
        Exchange exchange = new Exchange(request);
        connection.dispatch(exchange);
        return new Pending(exchange.outcome());
    }

    public List<Reply> call(Request request) {
        return send(request).replies();
    }

    public Reply call(String... words) {
        return call(new Request().add(words)).get(0);
    }

    /** The reply, unless it is an error. */
    public Reply expect(Reply reply) {
        if (reply instanceof Reply.Failure failure) {
            throw Problems.of(address, failure).exception();
        }
        return reply;
    }

    @Override
    public void close() {
        // Lettuce warns of a second close.
        if (!((RedisChannelHandler<?, ?>) connection).isClosed()) {
            connection.close();
        }
    }

    /** A request that is on its way. */
    public final class Pending {
        private final CompletableFuture<List<Reply>> outcome;

        private Pending(CompletableFuture<List<Reply>> outcome) {
            this.outcome = outcome;
        }

        public boolean isDone() {
            return outcome.isDone();
        }

        /** One for each command, errors among them. */
        public List<Reply> replies() {
            return replies(timeout);
        }

        /** For a question that another server could answer as well. */
        List<Reply> repliesPromptly() {
            return replies(Node.shortened(timeout));
        }

        private List<Reply> replies(Duration patience) {
            ProblemException failure;
            try {
                return outcome.get(patience.toMillis(), TimeUnit.MILLISECONDS);
            } catch (ExecutionException e) {
                failure = Problems.connectionLost(address).exception(e);
            } catch (TimeoutException e) {
                failure = Problems.silent(address, patience).exception(e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                failure = Problems.stopped().exception(e);
            }
            close();
            throw failure;
        }
    }
}
