package io.millrace.security;

/** Who sent a request. */
public record Caller(String username, Role role) {}
