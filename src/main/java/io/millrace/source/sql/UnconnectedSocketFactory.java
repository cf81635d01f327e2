package io.millrace.source.sql;

import java.net.InetAddress;
import java.net.Socket;
import javax.net.SocketFactory;

/** The base of a socket factory for a JDBC driver that asks only for an unconnected socket, and connects it itself. */
public abstract class UnconnectedSocketFactory extends SocketFactory {
    @Override
    public final Socket createSocket(String host, int port) {
        throw new UnsupportedOperationException();
    }

    @Override
    public final Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
        throw new UnsupportedOperationException();
    }

    @Override
    public final Socket createSocket(InetAddress host, int port) {
        throw new UnsupportedOperationException();
    }

    @Override
    public final Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
        throw new UnsupportedOperationException();
    }
}
