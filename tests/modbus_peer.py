"""A Modbus RTU server that we did not write (pymodbus), on a pseudo-terminal."""

import asyncio
import os
import threading
import tty

from pymodbus.server import ModbusSerialServer
from pymodbus.simulator import DataType, SimData, SimDevice

REGISTERS = 0x40


class ModbusPeer:
    """A context manager with `.port`. Each address has registers 0 to 63, for functions 3 and 4 alike.

    Set them with `set(address, first, *numbers)`. `on_request(address)`, if given, runs before each answer.
    """

    def __init__(self, addresses, on_request=None):
        self._registers = {address: [0] * REGISTERS for address in addresses}
        self._on_request = on_request

    def set(self, address, first, *numbers):
        """Numbers are rounded, and negative ones stored as two's complement."""
        self._registers[address][first : first + len(numbers)] = [round(n) & 0xFFFF for n in numbers]

    def __enter__(self):
        # Both programs want to open a serial port, so two terminals are joined back to back.
        self._terminals = [os.openpty(), os.openpty()]
        for _, end in self._terminals:
            tty.setraw(end)
        self.port, server_port = (os.ttyname(end) for _, end in self._terminals)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start(server_port))
        return self

    def __exit__(self, *_):
        self._run(self._server.shutdown())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        for pair in self._terminals:
            for descriptor in pair:
                os.close(descriptor)

    def _run(self, coroutine):
        asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(timeout=60)

    async def _start(self, port):
        (one, _), (other, _) = self._terminals
        self._loop.add_reader(one, lambda: os.write(other, os.read(one, 4096)))
        self._loop.add_reader(other, lambda: os.write(one, os.read(other, 4096)))
        devices = [self._device(address) for address in self._registers]
        self._server = ModbusSerialServer(devices, port=port, ignore_missing_devices=True)
        await self._server.serve_forever(background=True)

    def _device(self, address):
        async def refresh(function, start, first, count, registers, written):
            if self._on_request:
                self._on_request(address)
            registers[:REGISTERS] = self._registers[address]

        block = SimData(0, count=REGISTERS, values=0, datatype=DataType.REGISTERS)
        return SimDevice(address, simdata=[block], action=refresh)
